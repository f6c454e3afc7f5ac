title: LHCb, Bs -> Ds K pi pi, model-independent
reference: arXiv:2011.12041
notes: The value of phi_s is the catalogue's nearest in date; the paper's own was not seen.
measurements:
  - lhcb/bs_dskpipi_2021
  - averages/hflav_phis_2021
published:
  gamma: {value: 44, errors: {total: [+20, -13]}}
