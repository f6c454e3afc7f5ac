title: B+ -> D pi+ and D* pi+ with D -> K pi (ADS)
experiment: BaBar
reference: arXiv:1006.4241
journal: PR D82 072006
doi: 10.1103/PhysRevD.82.072006
inspire: 859147
year: 2010
tags: {method: ADS/GLW, parent: B+, B_decay: Dh, D_decay: hh}
checked: no
notes: >
  Values and errors agree between the public repository silvest/GammaDDbar and the 2026 listings of the Particle Data
  Group; not checked against the paper. No correlations are given. The observables are the mean and the asymmetry of
  the ratios for B+ and B-. The kaon modes of the paper are in babar/b_dk_kpi_2010.
audit:
  - {verdict: confirmed, source: PDG 2026, by: model}
uses: [b_to_dh]
needs: [x_D, y_D, r_D_Kpi, delta_D_Kpi]
observables:
  R_ads_Dpi:
    value: 0.0033
    errors: {stat: 0.0006, syst: 0.0004}
    theory: (R_pm(-1, Dpi, Kpi) + R_pm(+1, Dpi, Kpi))/2
    latex: 'R_\mathrm{ADS}^{D\pi}(K\pi)'
    pdg: S041Q49
  A_ads_Dpi:
    value: 0.03
    errors: {stat: 0.17, syst: 0.04}
    theory: asymmetry(R_pm(-1, Dpi, Kpi), R_pm(+1, Dpi, Kpi))
    latex: 'A_\mathrm{ADS}^{D\pi}(K\pi)'
    pdg: S041AC1
  R_ads_Dstpi_Dpi0:
    value: 0.0032
    errors: {stat: 0.0009, syst: 0.0008}
    theory: (R_pm(-1, Dstpi, Kpi) + R_pm(+1, Dstpi, Kpi))/2
    latex: 'R_\mathrm{ADS}^{[D\pi^0]\pi}(K\pi)'
    pdg: S041QD0
    tags: {B_decay: Dsth}
  A_ads_Dstpi_Dpi0:
    value: -0.09
    errors: {stat: 0.27, syst: 0.05}
    theory: asymmetry(R_pm(-1, Dstpi, Kpi), R_pm(+1, Dstpi, Kpi))
    latex: 'A_\mathrm{ADS}^{[D\pi^0]\pi}(K\pi)'
    pdg: S041AC6
    tags: {B_decay: Dsth}
  R_ads_Dstpi_Dgamma:
    value: 0.0027
    errors: {stat: 0.0014, syst: 0.0022}
    theory: (R_pm(-1, Dstpi_Dgamma, Kpi) + R_pm(+1, Dstpi_Dgamma, Kpi))/2
    latex: 'R_\mathrm{ADS}^{[D\gamma]\pi}(K\pi)'
    pdg: S041QD1
    tags: {B_decay: Dsth}
  A_ads_Dstpi_Dgamma:
    value: -0.65
    errors: {stat: 0.55, syst: 0.22}
    theory: asymmetry(R_pm(-1, Dstpi_Dgamma, Kpi), R_pm(+1, Dstpi_Dgamma, Kpi))
    latex: 'A_\mathrm{ADS}^{[D\gamma]\pi}(K\pi)'
    pdg: S041AC7
    tags: {B_decay: Dsth}
