title: B+ -> D K+ with D -> CP eigenstates (GLW)
experiment: BaBar
reference: arXiv:1007.0504
journal: PR D82 072004
doi: 10.1103/PhysRevD.82.072004
inspire: 860478
year: 2010
tags: {method: ADS/GLW, parent: B+, B_decay: Dh, D_decay: hh}
checked: no
notes: >
  Values and errors agree between the public repository silvest/GammaDDbar, the public repository
  ppodolsky/pygammacombo and the 2026 listings of the Particle Data Group. The correlations are those of the
  first; the second has nearly the same two matrices with stat and syst exchanged. Any overlap of the CP-odd
  sample with babar/b_dk_kshh_2010 through D -> KS phi is ignored. Charm mixing and interference in the normalisation
  modes are neglected.
audit:
  - {verdict: confirmed, source: PDG 2026, by: model}
uses: [b_to_dh]
observables:
  A_CP_even:
    value: 0.25
    errors: {stat: 0.06, syst: 0.02}
    theory: A_glw(r_B_DK, delta_B_DK, 1, 1, 0)
    latex: 'A_{CP+}^{DK}'
    pdg: S041AY3
  A_CP_odd:
    value: -0.09
    errors: {stat: 0.07, syst: 0.02}
    theory: A_glw(r_B_DK, delta_B_DK, 1, 0, 0)
    latex: 'A_{CP-}^{DK}'
    pdg: S041AY4
  R_CP_even:
    value: 1.18
    errors: {stat: 0.09, syst: 0.05}
    theory: glw_sum(r_B_DK, delta_B_DK, 1, 1, 0)/2
    latex: 'R_{CP+}^{DK}'
    pdg: {id: S041C18, place: footnote}
  R_CP_odd:
    value: 1.07
    errors: {stat: 0.08, syst: 0.04}
    theory: glw_sum(r_B_DK, delta_B_DK, 1, 0, 0)/2
    latex: 'R_{CP-}^{DK}'
    pdg: {id: S041C19, place: footnote}
correlations:
  stat:
    - [1, 0, -0.08, 0]
    - [1, 0, 0.04]
    - [1, 0.09]
    - [1]
  syst:
    - [1, 0.56, -0.06, 0]
    - [1, 0, 0]
    - [1, 0.12]
    - [1]
