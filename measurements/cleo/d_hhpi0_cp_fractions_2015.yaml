title: CP-even fractions of D -> pi pi pi0 and D -> K K pi0
experiment: CLEO
reference: arXiv:1504.05878
journal: PL B747 9
doi: 10.1016/j.physletb.2015.05.043
inspire: 1364362
year: 2015
checked: no
notes: An analysis of CLEO-c data. As quoted in arXiv:2112.10617, section 2.
audit:
  - {verdict: confirmed, source: PDG 2026, by: model}
aliases: [charm/cleo_cp_fractions_hhpi0_2015]
uses: [charm]
observables:
  F_plus_pipipi0:
    value: 0.973
    errors: {total: 0.017}
    theory: F_plus_pipipi0
    latex: 'F_+^{\pi\pi\pi^0}'
    pdg: S032EFP
  F_plus_KKpi0:
    value: 0.732
    errors: {total: 0.055}
    theory: F_plus_KKpi0
    latex: 'F_+^{KK\pi^0}'
    pdg: S032EFK
