title: B+ -> D K+ and D* K+ with D -> K pi (ADS)
experiment: BaBar
reference: arXiv:1006.4241
journal: PR D82 072006
doi: 10.1103/PhysRevD.82.072006
inspire: 859147
year: 2010
tags: {method: ADS/GLW, parent: B+, B_decay: Dh, D_decay: hh}
checked: no
notes: >
  Values and errors from the public repository ppodolsky/pygammacombo, with the asymmetric errors of the 2026
  listings of the Particle Data Group. Those listings print the two D* K ratios ten times smaller than both
  repositories do, taken here to be a slip of theirs. The public repository silvest/GammaDDbar shifts the
  asymmetries to the middle of their errors and has 0.005 for the statistical error of R_ads_DK. The observables
  are the mean and the asymmetry of the ratios for B+ and B-. No correlations are given. The B -> D(*) pi
  results are in babar/b_dpi_kpi_2010. Charm mixing is neglected.
audit:
  - {verdict: confirmed, source: PDG 2026, by: model, observables: [R_ads_DK, A_ads_DstK_Dpi0]}
  - {verdict: same-source, source: PDG 2026, by: model, observables: [A_ads_DK, A_ads_DstK_Dgamma]}
  - {verdict: doubted, source: PDG 2026, by: model, notes: It prints these ratios ten times smaller.}
uses: [b_to_dh]
define:
  R_Kpi(q, r_B, d_B): R_pm(q, r_B, d_B, 1, r_D_Kpi, delta_D_Kpi, 1, 0)
  R_mean(r_B, d_B): (R_Kpi(-1, r_B, d_B) + R_Kpi(+1, r_B, d_B))/2
observables:
  R_ads_DK:
    value: 0.011
    errors: {stat: 0.006, syst: 0.002}
    theory: R_mean(r_B_DK, delta_B_DK)
    latex: 'R_\mathrm{ADS}^{DK}(K\pi)'
    pdg: S041Q12
  A_ads_DK:
    value: -0.86
    errors: {stat: 0.47, syst: [+0.12, -0.16]}
    theory: asymmetry(R_Kpi(-1, r_B_DK, delta_B_DK), R_Kpi(+1, r_B_DK, delta_B_DK))
    latex: 'A_\mathrm{ADS}^{DK}(K\pi)'
    pdg: S041AC0
  R_ads_DstK_Dpi0:
    value: 0.018
    errors: {stat: 0.009, syst: 0.004}
    theory: R_mean(r_B_DstK, delta_B_DstK)
    latex: 'R_\mathrm{ADS}^{D^*K}(D\pi^0)'
    tags: {B_decay: Dsth}
  A_ads_DstK_Dpi0:
    value: 0.77
    errors: {stat: 0.35, syst: 0.12}
    theory: asymmetry(R_Kpi(-1, r_B_DstK, delta_B_DstK), R_Kpi(+1, r_B_DstK, delta_B_DstK))
    latex: 'A_\mathrm{ADS}^{D^*K}(D\pi^0)'
    pdg: S041AC8
    tags: {B_decay: Dsth}
  R_ads_DstK_Dgamma:
    value: 0.013
    errors: {stat: 0.014, syst: 0.008}
    theory: R_mean(r_B_DstK, delta_B_DstK + pi)
    latex: 'R_\mathrm{ADS}^{D^*K}(D\gamma)'
    tags: {B_decay: Dsth}
  A_ads_DstK_Dgamma:
    value: 0.36
    errors: {stat: 0.94, syst: [+0.25, -0.41]}
    theory: asymmetry(R_Kpi(-1, r_B_DstK, delta_B_DstK + pi), R_Kpi(+1, r_B_DstK, delta_B_DstK + pi))
    latex: 'A_\mathrm{ADS}^{D^*K}(D\gamma)'
    pdg: S041AC9
    tags: {B_decay: Dsth}
