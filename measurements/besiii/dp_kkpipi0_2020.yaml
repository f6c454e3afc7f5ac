title: Branching fraction of D+ -> K+ K- pi+ pi0
experiment: BESIII
reference: arXiv:2007.10563
checked: no
notes: Read from the PDG listings, 2026 edition (ABLIKIM 2020AC).
aliases: [charm/besiii_dp_kkpipi0_2020]
uses: [charm_branching_fractions]
observables:
  BF:
    value: 6.62e-3
    errors: {stat: 0.20e-3, syst: 0.25e-3}
    theory: BF_Dp_KKpipi0
    latex: '\mathcal{B}(D^+ \to K^+ K^- \pi^+ \pi^0)'
