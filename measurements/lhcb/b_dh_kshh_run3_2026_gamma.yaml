title: Gamma alone from B+ -> D h+ with D -> KS pi pi and KS K K, data of 2024, 5.8/fb
experiment: LHCb
reference: arXiv:2605.03501
year: 2026
tags: {method: BPGGSZ, parent: B+, B_decay: Dh, D_decay: KShh}
checked: yes
status: stand-in
notes: >
  Read from the abstract of version 1. This is a stand-in. Only the start of the paper was seen, so the file holds its
  gamma and not its Cartesian observables; the correlations of gamma with r_B and delta_B are lost, as is that with
  other analyses through the strong-phase inputs.
audit:
  - {verdict: unconfirmed, by: model}
uses: [b_to_dh]
observables:
  gamma:
    value: 68.1
    unit: deg
    errors: {total: 6.7}
    theory: gamma
    latex: '\gamma'
