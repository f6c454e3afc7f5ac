title: CP-even fraction of D -> pi pi pi pi
experiment: CLEO
reference: arXiv:1504.05878
journal: PL B747 9
doi: 10.1016/j.physletb.2015.05.043
inspire: 1364362
year: 2015
checked: no
notes: >
  An analysis of CLEO-c data. Numbers as transcribed in the public repository silvest/GammaDDbar, not checked against
  the paper.
audit:
  - {verdict: confirmed, source: PDG 2026, by: model}
aliases: [charm/cleo_cp_fraction_4pi_2015]
uses: [charm]
observables:
  F_plus_4pi:
    value: 0.737
    errors: {total: 0.028}
    theory: F_plus_4pi
    latex: 'F_+^{4\pi}'
    pdg: S032EFL
