title: Wrong-sign D0 -> K pi, 976/fb
experiment: Belle
reference: Phys. Rev. Lett. 112, 111801
journal: PRL 112 111801
doi: 10.1103/PhysRevLett.112.111801
inspire: 1277238
year: 2014
checked: no
notes: >
  Values and errors agree between the public repository tpajero/charm-fitter and the 2026 listings of the Particle
  Data Group; not checked against the paper. The correlations are from the former alone. This is the fit that assumes
  CP symmetry, predicted here as the mean over D0 and anti-D0.
audit:
  - {verdict: confirmed, source: PDG 2026, by: model}
overlaps: [averages/hflav_d_mixing_2021, averages/hflav_d_kpi_2015]
uses: [charm_cpv]
observables:
  R:
    value: 0.00353
    errors: {total: 0.00013}
    theory: r_D_Kpi**2
    latex: 'R_{K\pi}'
    pdg: S032R08
  y_prime:
    value: 0.0046
    errors: {total: 0.0034}
    theory: c_Kpi
    latex: 'y^\prime'
    pdg: {id: S032D, place: footnote}
  x_prime_sq:
    value: 9.0e-5
    errors: {total: 0.00022}
    theory: (x_prime(+1)**2 + x_prime(-1)**2)/2
    latex: 'x^{\prime 2}'
    pdg: {id: S032D, place: footnote}
correlations:
  total:
    - [1, -0.865, 0.737]
    - [1, -0.948]
    - [1]
