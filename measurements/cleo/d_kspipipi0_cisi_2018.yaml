title: Strong-phase parameters of D -> KS pi pi pi0 in nine bins
experiment: CLEO
reference: arXiv:1710.10086
journal: JHEP 1801 082
doi: 10.1007/JHEP01(2018)082
inspire: 1632935
year: 2018
checked: no
notes: >
  An analysis of CLEO-c data. As quoted in table 2 of arXiv:1908.09499. The correlations are not given there and are
  neglected. Only the twelve independent numbers are observables. s_3, s_5 and s_8 follow from s_2, s_4 and s_7 by
  equation 9 of that paper; with Belle's K_i they come out as 0.05, 0.54 and 0.25, where the table has 0.04, 0.42 and
  0.23.
audit:
  - {verdict: unconfirmed, by: model}
aliases: [charm/aux_cleo_cisi_kspipipi0_2018]
uses: [d_to_kspipipi0]
observables:
  c1: {value: -1.11, errors: {stat: 0.09, syst: [+0.02, -0.01]}, theory: c1_KS3pi, latex: 'c_1'}
  c2: {value: -0.30, errors: {stat: 0.05, syst: 0.01}, theory: c2_KS3pi, latex: 'c_2'}
  c3: {value: -0.41, errors: {stat: 0.07, syst: [+0.02, -0.01]}, theory: c3_KS3pi, latex: 'c_3'}
  c4: {value: -0.79, errors: {stat: 0.09, syst: 0.05}, theory: c4_KS3pi, latex: 'c_4'}
  c5: {value: -0.62, errors: {stat: 0.12, syst: [+0.03, -0.02]}, theory: c5_KS3pi, latex: 'c_5'}
  c6: {value: -0.19, errors: {stat: 0.11, syst: 0.02}, theory: c6_KS3pi, latex: 'c_6'}
  c7: {value: -0.82, errors: {stat: 0.11, syst: 0.03}, theory: c7_KS3pi, latex: 'c_7'}
  c8: {value: -0.63, errors: {stat: 0.18, syst: 0.03}, theory: c8_KS3pi, latex: 'c_8'}
  c9: {value: -0.69, errors: {stat: 0.15, syst: [+0.15, -0.12]}, theory: c9_KS3pi, latex: 'c_9'}
  s2: {value: -0.03, errors: {stat: 0.09, syst: [+0.01, -0.02]}, theory: s2_KS3pi, latex: 's_2'}
  s4: {value: -0.44, errors: {stat: 0.18, syst: 0.06}, theory: s4_KS3pi, latex: 's_4'}
  s7: {value: -0.11, errors: {stat: 0.19, syst: [+0.04, -0.03]}, theory: s7_KS3pi, latex: 's_7'}
