title: B+ -> D h+ with D -> K pi (ADS)
experiment: CDF
reference: arXiv:1108.5765
journal: PR D84 091504
doi: 10.1103/PhysRevD.84.091504
inspire: 925708
year: 2011
tags: {method: ADS/GLW, parent: B+, B_decay: Dh, D_decay: hh}
checked: no
notes: >
  Values and errors agree between the public repository silvest/GammaDDbar and the 2026 listings of the Particle Data
  Group; not checked against the paper. No correlations are given. The decay-time acceptance is taken as flat.
audit:
  - {verdict: confirmed, source: PDG 2026, by: model}
uses: [b_to_dh]
needs: [x_D, y_D, r_D_Kpi, delta_D_Kpi]
observables:
  R_ads_DK:
    value: 0.022
    errors: {stat: 0.0086, syst: 0.0026}
    theory: R_ads(DK, Kpi)
    latex: 'R_\mathrm{ADS}^{DK}(K\pi)'
    pdg: S041Q12
  A_ads_DK:
    value: -0.82
    errors: {stat: 0.44, syst: 0.09}
    theory: A_ads(DK, Kpi)
    latex: 'A_\mathrm{ADS}^{DK}(K\pi)'
    pdg: S041AC0
  R_ads_Dpi:
    value: 0.0028
    errors: {stat: 0.0007, syst: 0.0004}
    theory: R_ads(Dpi, Kpi)
    latex: 'R_\mathrm{ADS}^{D\pi}(K\pi)'
    pdg: S041Q49
  A_ads_Dpi:
    value: 0.13
    errors: {stat: 0.25, syst: 0.02}
    theory: A_ads(Dpi, Kpi)
    latex: 'A_\mathrm{ADS}^{D\pi}(K\pi)'
    pdg: S041AC1
