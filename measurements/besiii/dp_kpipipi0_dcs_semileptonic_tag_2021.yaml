title: Branching fraction of D+ -> K+ pi- pi+ pi0 with semileptonic tags, 2.93/fb
experiment: BESIII
reference: arXiv:2105.14310
journal: PR D104 072005
doi: 10.1103/PhysRevD.104.072005
inspire: 1866234
year: 2021
checked: no
notes: >
  Read from a footnote in the PDG listings, 2026 edition (ABLIKIM 2021BB). This value includes K+ eta, K+ omega and K+
  phi and is given there with its statistical error alone. The systematic error is borrowed from the abstract's
  (1.03 +- 0.12 +- 0.06)e-3, which has them subtracted. Taken as uncorrelated with the hadronic-tag result, the two
  average to the (1.18 +- 0.07)e-3 quoted in arXiv:2205.02018.
audit:
  - {verdict: same-source, source: PDG 2026, by: model, notes: Only the value and the statistical error are listed.}
aliases: [charm/besiii_dp_kpipipi0_dcs_semileptonic_tag_2021]
uses: [charm_branching_fractions]
observables:
  BF:
    value: 1.11e-3
    errors: {stat: 0.12e-3, syst: 0.06e-3}
    theory: BF_Dp_Kppipipi0
    latex: '\mathcal{B}(D^+ \to K^+ \pi^- \pi^+ \pi^0)'
    pdg: {id: S031P72, place: footnote, sources: [stat]}
