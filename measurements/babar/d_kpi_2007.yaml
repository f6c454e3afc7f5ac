title: Wrong-sign D0 -> K pi
experiment: BaBar
reference: arXiv:hep-ex/0703020
journal: PRL 98 211802
doi: 10.1103/PhysRevLett.98.211802
inspire: 746245
year: 2007
checked: no
notes: >
  Numbers as transcribed in the public repository tpajero/charm-fitter, which takes the correlations from HFLAV and
  applies them to the total; not checked against the paper. R and y_prime agree with the 2026 listings of the Particle
  Data Group. This is the fit that assumes CP symmetry, predicted here as the mean over D0 and anti-D0.
audit:
  - {verdict: unconfirmed, by: model, observables: [x_prime_sq]}
  - {verdict: confirmed, source: PDG 2026, by: model}
overlaps: [averages/hflav_d_mixing_2021, averages/hflav_d_kpi_2015]
uses: [charm_cpv]
observables:
  R:
    value: 0.00303
    errors: {stat: 0.00016, syst: 0.0001}
    theory: r_D_Kpi**2
    latex: 'R_{K\pi}'
    pdg: S032R08
  y_prime:
    value: 0.0097
    errors: {stat: 0.0044, syst: 0.0031}
    theory: c_Kpi
    latex: 'y^\prime'
    pdg: {id: S032DT, factor: 2}
  x_prime_sq:
    value: -0.00022
    errors: {stat: 0.0003, syst: 0.00021}
    theory: (x_prime(+1)**2 + x_prime(-1)**2)/2
    latex: 'x^{\prime 2}'
correlations:
  stat:
    - [1, -0.87, 0.77]
    - [1, -0.94]
    - [1]
  syst:
    - [1, -0.87, 0.77]
    - [1, -0.94]
    - [1]
