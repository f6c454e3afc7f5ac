title: Gamma alone from B+ -> D h+ with D -> K K pi pi and 4 pi, binned with BESIII strong phases, 9/fb
experiment: LHCb
reference: arXiv:2509.15139
year: 2025
tags: {method: BPGGSZ, parent: B+, B_decay: Dh, D_decay: hhpipi}
checked: yes
status: stand-in
notes: >
  Read from the abstract of version 1. This is a stand-in. Only the start of the paper was seen, so the file holds its
  gamma and not its Cartesian observables; the correlations of gamma with r_B and delta_B are lost. It can stand
  beside the six phase-space-integrated observables of lhcb/b_dh_hhpipi_2023, with which the paper obtains (52.6 +8.5
  -6.4) degrees, but not beside the six binned ones.
audit:
  - {verdict: unconfirmed, by: model}
overlaps: [lhcb/b_dh_hhpipi_2023]
uses: [b_to_dh]
observables:
  gamma:
    value: 53.9
    unit: deg
    errors: {total: [+9.5, -8.9]}
    theory: gamma
    latex: '\gamma'
