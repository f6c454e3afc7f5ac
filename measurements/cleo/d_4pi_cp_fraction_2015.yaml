title: CP-even fraction of D -> pi pi pi pi
experiment: CLEO
reference: arXiv:1504.05878
checked: no
notes: >
  An analysis of CLEO-c data. Numbers as transcribed in the public repository silvest/GammaDDbar, not checked against
  the paper.
aliases: [charm/cleo_cp_fraction_4pi_2015]
uses: [charm]
observables:
  F_plus_4pi:
    value: 0.737
    errors: {total: 0.028}
    theory: F_plus_4pi
    latex: 'F_+^{4\pi}'
