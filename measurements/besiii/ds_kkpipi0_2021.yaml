title: Branching fraction of Ds+ -> K+ K- pi+ pi0
experiment: BESIII
reference: arXiv:2103.02482
journal: PR D104 032011
doi: 10.1103/PhysRevD.104.032011
inspire: 1849747
year: 2021
checked: no
notes: >
  Read from the PDG listings, 2026 edition (ABLIKIM 2021U). Current when arXiv:2205.02018 appeared; since superseded
  by (5.50 +- 0.05 +- 0.11)% (JHEP 05 (2024) 335).
audit:
  - {verdict: same-source, source: PDG 2026, by: model}
aliases: [charm/besiii_ds_kkpipi0_2021]
uses: [charm_branching_fractions]
observables:
  BF:
    value: 0.0542
    errors: {stat: 0.0010, syst: 0.0017}
    theory: BF_Ds_KKpipi0
    latex: '\mathcal{B}(D_s^+ \to K^+ K^- \pi^+ \pi^0)'
    pdg: S034S03
