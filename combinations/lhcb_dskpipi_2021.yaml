title: LHCb, Bs -> Ds K pi pi, model-independent
label: 'LHCb, $B_s^0 \to D_s K \pi \pi$'
reference: arXiv:2011.12041
journal: JHEP 2103 137
doi: 10.1007/JHEP03(2021)137
inspire: 1832625
year: 2021
notes: The value of phi_s is the catalogue's nearest in date; the paper's own was not seen.
measurements:
  - lhcb/bs_dskpipi_2021
  - averages/hflav_phis_2021
published:
  gamma: {value: 44, errors: {total: [+20, -13]}}
