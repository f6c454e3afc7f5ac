title: Wrong-sign D0 -> K pi, doubly tagged decays, Runs 1 and 2
experiment: LHCb
reference: arXiv:2501.11635
journal: JHEP 2503 149
doi: 10.1007/JHEP03(2025)149
inspire: 2871248
year: 2025
checked: no
notes: >
  Numbers as transcribed in the public repository tpajero/charm-fitter (commit 7c54ddb), not checked against the paper.
  It corrects the errors and correlations of lhcb/d_kpi_double_tag_2025, and has that id as an alias, so that 'exclude',
  'supersedes' and 'overlaps' find it under either.
audit:
  - {verdict: unconfirmed, by: model}
aliases: [lhcb/d_kpi_double_tag_2025]
supersedes: [lhcb/d_kpi_double_tag_2017]
overlaps: [averages/hflav_d_mixing_2021]
uses: [charm_cpv]
observables:
  R_plus:
    value: 0.0035
    errors: {total: 7.27e-5}
    theory: R_Kpi(+1)
    latex: 'R_{K\pi}^+'
  y_prime_plus:
    value: 0.00414
    errors: {total: 0.00202}
    theory: y_prime(+1)
    latex: 'y^{\prime+}'
  x_prime_sq_plus:
    value: 7.84e-5
    errors: {total: 0.00015}
    theory: x_prime(+1)**2
    latex: '(x^{\prime+})^2'
  R_minus:
    value: 0.00344
    errors: {total: 7.37e-5}
    theory: R_Kpi(-1)
    latex: 'R_{K\pi}^-'
  y_prime_minus:
    value: 0.00681
    errors: {total: 0.00212}
    theory: y_prime(-1)
    latex: 'y^{\prime-}'
  x_prime_sq_minus:
    value: -4.86e-5
    errors: {total: 0.0001664}
    theory: x_prime(-1)**2
    latex: '(x^{\prime-})^2'
correlations:
  total:
    - [1, -0.749, 0.624, -0.013, 0, 0]
    - [1, -0.943, 0, 0, 0]
    - [1, 0, 0, 0]
    - [1, -0.745, 0.629]
    - [1, -0.946]
    - [1]
