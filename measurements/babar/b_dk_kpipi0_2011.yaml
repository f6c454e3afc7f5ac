title: B+ -> D K+ with D -> K pi pi0 (ADS)
experiment: BaBar
reference: arXiv:1104.4472
journal: PR D84 012002
doi: 10.1103/PhysRevD.84.012002
inspire: 897008
year: 2011
tags: {method: ADS/GLW, parent: B+, B_decay: Dh, D_decay: hhpi0}
checked: no
notes: >
  Numbers as transcribed in the public repository silvest/GammaDDbar, not checked against the paper. That source
  symmetrises errors and may shift the values with them. Charm mixing is neglected.
audit:
  - {verdict: unconfirmed, by: model}
uses: [b_to_dh]
observables:
  R_plus:
    value: 0.0045
    errors: {stat: 0.011, syst: 0.0025}
    theory: R_pm(+1, r_B_DK, delta_B_DK, 1, r_D_Kpipi0, delta_D_Kpipi0, kappa_D_Kpipi0, 0)
    latex: 'R_+^{DK}(K\pi\pi^0)'
  R_minus:
    value: 0.012
    errors: {stat: 0.011, syst: 0.003}
    theory: R_pm(-1, r_B_DK, delta_B_DK, 1, r_D_Kpipi0, delta_D_Kpipi0, kappa_D_Kpipi0, 0)
    latex: 'R_-^{DK}(K\pi\pi^0)'
