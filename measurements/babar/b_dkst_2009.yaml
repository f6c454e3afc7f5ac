title: B+ -> D K*+ with D -> CP eigenstates (GLW) and K pi (ADS)
experiment: BaBar
reference: arXiv:0909.3981
journal: PR D80 092001
doi: 10.1103/PhysRevD.80.092001
inspire: 831874
year: 2009
tags: {method: ADS/GLW, parent: B+, B_decay: DKst, D_decay: hh}
checked: no
notes: >
  Values and errors agree between the public repository silvest/GammaDDbar, the public repository
  ppodolsky/pygammacombo and the 2026 listings of the Particle Data Group. No correlations are given. Charm
  mixing and interference in the normalisation modes are neglected.
audit:
  - {verdict: confirmed, source: PDG 2026, by: model}
uses: [b_to_dh]
observables:
  A_CP_even:
    value: 0.09
    errors: {stat: 0.13, syst: 0.06}
    theory: A_glw(r_B_DKst, delta_B_DKst, kappa_B_DKst, 1, 0)
    latex: 'A_{CP+}^{DK^*}'
    pdg: S041AD+
  A_CP_odd:
    value: -0.23
    errors: {stat: 0.21, syst: 0.07}
    theory: A_glw(r_B_DKst, delta_B_DKst, kappa_B_DKst, 0, 0)
    latex: 'A_{CP-}^{DK^*}'
    pdg: S041AD-
  R_CP_even:
    value: 2.17
    errors: {stat: 0.35, syst: 0.09}
    theory: glw_sum(r_B_DKst, delta_B_DKst, kappa_B_DKst, 1, 0)/2
    latex: 'R_{CP+}^{DK^*}'
    pdg: {id: S041Q62, place: footnote}
  R_CP_odd:
    value: 1.03
    errors: {stat: 0.27, syst: 0.13}
    theory: glw_sum(r_B_DKst, delta_B_DKst, kappa_B_DKst, 0, 0)/2
    latex: 'R_{CP-}^{DK^*}'
    pdg: {id: S041Q61, place: footnote}
  R_ads:
    value: 0.066
    errors: {stat: 0.031, syst: 0.01}
    theory: R_ads(r_B_DKst, delta_B_DKst, kappa_B_DKst, r_D_Kpi, delta_D_Kpi, 1, 0)
    latex: 'R_\mathrm{ADS}^{DK^*}(K\pi)'
    pdg: S041Q63
  A_ads:
    value: -0.34
    errors: {stat: 0.43, syst: 0.16}
    theory: A_ads(r_B_DKst, delta_B_DKst, kappa_B_DKst, r_D_Kpi, delta_D_Kpi, 1, 0)
    latex: 'A_\mathrm{ADS}^{DK^*}(K\pi)'
    pdg: S041AC4
