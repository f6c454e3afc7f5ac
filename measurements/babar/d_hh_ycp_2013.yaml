title: y_CP and A_Gamma from D0 -> K K and pi pi
experiment: BaBar
reference: Phys. Rev. D 87, 012004
journal: PR D87 012004
doi: 10.1103/PhysRevD.87.012004
inspire: 1186384
year: 2013
checked: no
notes: >
  Values and errors agree between the public repository tpajero/charm-fitter and the 2026 listings of the Particle
  Data Group; not checked against the paper. No correlation is given. Following that repository, the reference
  lifetime is that of K pi of either sign, which doubles the cosine term of the correction and cancels the sine term.
audit:
  - {verdict: confirmed, source: PDG 2026, by: model}
overlaps: [averages/hflav_d_mixing_2021]
uses: [charm_cpv]
needs: [r_D_Kpi, delta_D_Kpi]
observables:
  y_CP_over_Kpi:
    value: 0.0072
    errors: {stat: 0.0018, syst: 0.0012}
    theory: y_CP*(1 - 2*r_D_Kpi*cos(delta_D_Kpi))
    latex: 'y_{CP}^\mathrm{eff}'
    pdg: {id: S032DT, factor: 2}
  A_Gamma:
    value: 0.0009
    errors: {stat: 0.0026, syst: 0.0006}
    theory: -Delta_Y
    latex: 'A_\Gamma'
    pdg: S032AG
