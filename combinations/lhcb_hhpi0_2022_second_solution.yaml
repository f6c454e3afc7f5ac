title: LHCb, D -> h h' pi0, the second solution
label: 'LHCb, $D \to h h^\prime \pi^0$, second solution'
reference: arXiv:2112.10617
journal: JHEP 2207 099
doi: 10.1007/JHEP07(2022)099
inspire: 1993949
year: 2022
notes: >
  A local minimum, 1.5 in chi2 above the global one of lhcb_hhpi0_2022. The region that singles it out is this
  catalogue's choice, not the paper's.
include: [lhcb_hhpi0_2022]
within: {gamma: [0, 90], r_B_Dpi: [0, 0.02]}
published:
  gamma:
    value: 56
    errors: {total: [+24, -19]}
    notes: >
      The region is not the paper's. The upper end of gamma and the lower end of delta_B_DK differ by 8 to 9 degrees.
  r_B_DK: {value: 0.093, errors: {total: [+0.010, -0.009]}}
  delta_B_DK: {value: 122, errors: {total: [+19, -23]}}
