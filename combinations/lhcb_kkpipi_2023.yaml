title: LHCb, D -> K K pi pi in bins of phase space
label: 'LHCb, $D \to K^+ K^- \pi^+ \pi^-$'
reference: arXiv:2301.10328
journal: EPJ C83 547
doi: 10.1140/epjc/s10052-023-11560-5
inspire: 2626410
year: 2023
notes: The binned analysis alone, without the paper's phase-space-integrated observables.
measurements:
  - lhcb/b_dh_hhpipi_2023
exclude:
  - lhcb/b_dh_hhpipi_2023:A_K_KKpipi
  - lhcb/b_dh_hhpipi_2023:A_pi_KKpipi
  - lhcb/b_dh_hhpipi_2023:A_K_4pi
  - lhcb/b_dh_hhpipi_2023:A_pi_4pi
  - lhcb/b_dh_hhpipi_2023:R_KKpipi
  - lhcb/b_dh_hhpipi_2023:R_4pi
published:
  gamma: {value: 116, errors: {total: [+12, -14]}}
