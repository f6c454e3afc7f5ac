title: Amplitude ratio, coherence factor and strong phase of D -> K pi pi0
experiment: BESIII, CLEO and LHCb
reference: arXiv:2103.05988
journal: JHEP 2105 164
doi: 10.1007/JHEP05(2021)164
inspire: 1850941
year: 2021
checked: no
notes: A combination of BESIII, CLEO-c and LHCb data. As quoted in arXiv:2112.10617, section 2, without correlations.
audit:
  - {verdict: confirmed, source: table 2 of arXiv:2604.05701v1, by: model}
aliases: [charm/coherence_kpipi0_2021]
uses: [charm]
observables:
  r_D:
    value: 0.0441
    errors: {total: 0.0011}
    theory: r_D_Kpipi0
    latex: 'r_D^{K\pi\pi^0}'
  kappa_D:
    value: 0.79
    errors: {total: 0.04}
    theory: kappa_D_Kpipi0
    latex: '\kappa_D^{K\pi\pi^0}'
  delta_D:
    value: 196
    unit: deg
    errors: {total: 11}
    theory: delta_D_Kpipi0
    latex: '\delta_D^{K\pi\pi^0}'
