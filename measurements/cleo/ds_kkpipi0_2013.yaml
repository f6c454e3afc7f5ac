title: Branching fraction of Ds+ -> K+ K- pi+ pi0, 586/pb
experiment: CLEO
reference: arXiv:1306.5363
journal: PR D88 032009
doi: 10.1103/PhysRevD.88.032009
inspire: 1239643
year: 2013
checked: no
notes: Read from the PDG listings, 2026 edition (ONYISI 2013).
audit:
  - {verdict: same-source, source: PDG 2026, by: model}
aliases: [charm/cleo_ds_kkpipi0_2013]
uses: [charm_branching_fractions]
observables:
  BF:
    value: 0.0637
    errors: {stat: 0.0021, syst: 0.0056}
    theory: BF_Ds_KKpipi0
    latex: '\mathcal{B}(D_s^+ \to K^+ K^- \pi^+ \pi^0)'
    pdg: S034S03
