title: Branching fraction of D+ -> K+ K- pi+ pi0
experiment: BESIII
reference: arXiv:2007.10563
journal: PR D102 052006
doi: 10.1103/PhysRevD.102.052006
inspire: 1808166
year: 2020
checked: no
notes: Read from the PDG listings, 2026 edition (ABLIKIM 2020AC).
audit:
  - {verdict: same-source, source: PDG 2026, by: model}
aliases: [charm/besiii_dp_kkpipi0_2020]
uses: [charm_branching_fractions]
observables:
  BF:
    value: 6.62e-3
    errors: {stat: 0.20e-3, syst: 0.25e-3}
    theory: BF_Dp_KKpipi0
    latex: '\mathcal{B}(D^+ \to K^+ K^- \pi^+ \pi^0)'
    pdg: S031P65
