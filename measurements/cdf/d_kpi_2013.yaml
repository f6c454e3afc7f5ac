title: Wrong-sign D0 -> K pi, 9.6/fb
experiment: CDF
reference: Phys. Rev. Lett. 111, 231802
journal: PRL 111 231802
doi: 10.1103/PhysRevLett.111.231802
inspire: 1254229
year: 2013
checked: no
notes: >
  Values and errors agree between the public repository tpajero/charm-fitter and the 2026 listings of the Particle
  Data Group; not checked against the paper. The correlations are from the former alone. It adjusts them from the
  two-digit -0.97, 0.90 and -0.98 to keep the matrix positive definite, and its adjusted ones are used. This is the
  fit that assumes CP symmetry, predicted here as the mean over D0 and anti-D0.
audit:
  - {verdict: confirmed, source: PDG 2026, by: model}
overlaps: [averages/hflav_d_mixing_2021, averages/hflav_d_kpi_2015]
uses: [charm_cpv]
observables:
  R:
    value: 0.00351
    errors: {total: 0.00035}
    theory: r_D_Kpi**2
    latex: 'R_{K\pi}'
    pdg: S032R08
  y_prime:
    value: 0.0043
    errors: {total: 0.0043}
    theory: c_Kpi
    latex: 'y^\prime'
    pdg: {id: S032D, place: footnote}
  x_prime_sq:
    value: 8.0e-5
    errors: {total: 0.00018}
    theory: (x_prime(+1)**2 + x_prime(-1)**2)/2
    latex: 'x^{\prime 2}'
    pdg: {id: S032D, place: footnote}
correlations:
  total:
    - [1, -0.967, 0.9]
    - [1, -0.975]
    - [1]
