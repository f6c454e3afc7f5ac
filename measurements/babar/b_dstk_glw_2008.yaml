title: B+ -> D* K+ with D -> CP eigenstates (GLW)
experiment: BaBar
reference: arXiv:0807.2408
journal: PR D78 092002
doi: 10.1103/PhysRevD.78.092002
inspire: 790791
year: 2008
tags: {method: ADS/GLW, parent: B+, B_decay: Dsth, D_decay: hh}
checked: no
notes: >
  Numbers as transcribed in the public repository silvest/GammaDDbar. They agree with the 2026 listings of the
  Particle Data Group and the public repository ppodolsky/pygammacombo, except that the last has 1.09 for
  R_CP_odd. No correlations are given. Even and odd refer to the D*. Charm mixing and interference in the
  normalisation modes are neglected.
audit:
  - {verdict: confirmed, source: PDG 2026, by: model, observables: [A_CP_even, A_CP_odd]}
  - {verdict: unconfirmed, by: model}
uses: [b_to_dh]
observables:
  A_CP_even:
    value: -0.11
    errors: {stat: 0.09, syst: 0.01}
    theory: A_glw(r_B_DstK, delta_B_DstK, 1, 1, 0)
    latex: 'A_{CP+}^{D^*K}'
    pdg: S041AC+
  A_CP_odd:
    value: 0.06
    errors: {stat: 0.1, syst: 0.02}
    theory: A_glw(r_B_DstK, delta_B_DstK, 1, 0, 0)
    latex: 'A_{CP-}^{D^*K}'
    pdg: S041AD1
  R_CP_even:
    value: 1.31
    errors: {stat: 0.13, syst: 0.03}
    theory: glw_sum(r_B_DstK, delta_B_DstK, 1, 1, 0)/2
    latex: 'R_{CP+}^{D^*K}'
  R_CP_odd:
    value: 1.1
    errors: {stat: 0.12, syst: 0.04}
    theory: glw_sum(r_B_DstK, delta_B_DstK, 1, 0, 0)/2
    latex: 'R_{CP-}^{D^*K}'
