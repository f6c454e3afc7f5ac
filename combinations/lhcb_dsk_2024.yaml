title: LHCb, Bs -> Ds K, Runs 1 and 2
label: 'LHCb, $B_s^0 \to D_s^\mp K^\pm$, Runs 1 and 2'
reference: arXiv:2412.14074
journal: JHEP 2503 139
doi: 10.1007/JHEP03(2025)139
inspire: 2861060
year: 2025
notes: >
  The value of phi_s is the catalogue's nearest in date; the paper's own was not seen. From Run 2 alone the paper has
  gamma = (74 +- 12) degrees.
measurements:
  - lhcb/bs_dsk_2024
  - lhcb/bs_phis_2024
published:
  gamma: {value: 81, errors: {total: [+12, -11]}}
