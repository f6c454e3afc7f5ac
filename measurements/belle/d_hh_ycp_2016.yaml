title: y_CP and A_Gamma from D0 -> K K and pi pi, 976/fb
experiment: Belle
reference: Phys. Lett. B 753, 412
journal: PL B753 412
doi: 10.1016/j.physletb.2015.12.025
inspire: 1395100
year: 2016
checked: no
notes: >
  Values and errors agree between the public repository tpajero/charm-fitter and the 2026 listings of the Particle
  Data Group; not checked against the paper. No correlation is given. The lifetime is measured relative to D0 -> K-
  pi+, hence the second term.
audit:
  - {verdict: confirmed, source: PDG 2026, by: model}
overlaps: [averages/hflav_d_mixing_2021]
uses: [charm_cpv]
needs: [r_D_Kpi, delta_D_Kpi]
observables:
  y_CP_minus_y_CP_Kpi:
    value: 0.0111
    errors: {stat: 0.0022, syst: 0.0009}
    theory: y_CP - y_CP_Kpi
    latex: 'y_{CP} - y_{CP}^{K\pi}'
    pdg: {id: S032DT, factor: 2}
  A_Gamma:
    value: -0.0003
    errors: {stat: 0.002, syst: 0.0007}
    theory: -Delta_Y
    latex: 'A_\Gamma'
    pdg: S032AG
