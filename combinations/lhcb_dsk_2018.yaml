title: LHCb, Bs -> Ds K, Run 1
label: 'LHCb, $B_s^0 \to D_s^\mp K^\pm$, Run 1'
reference: arXiv:1712.07428
journal: JHEP 1803 059
doi: 10.1007/JHEP03(2018)059
inspire: 1644370
year: 2018
notes: The value of phi_s is the catalogue's nearest in date; the paper's own was not seen.
measurements:
  - lhcb/bs_dsk_2018
  - averages/hflav_phis_2021
published:
  gamma: {value: 128, errors: {total: [+17, -22]}}
