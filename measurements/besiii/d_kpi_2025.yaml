title: Strong phase of D -> K pi from quantum-correlated D(*) anti-D(*) pairs
experiment: BESIII
reference: arXiv:2506.07907
journal: PR D112 072006
doi: 10.1103/q6qr-8csr
year: 2025
checked: no
notes: >
  Numbers as transcribed in the public repository tpajero/charm-fitter (commit 7c54ddb) from version 2 of the paper,
  with no second source. The observables follow those of besiii/d_kpi_2022: the first uses CP tags. The combinations
  give the systematic correlations with that file. The paper has delta_D_Kpi = (192.8 +11.0 -12.4 +1.9 -2.4) degrees
  with external mixing inputs, by the 2026 listings of the Particle Data Group.
audit:
  - {verdict: unconfirmed, by: model}
uses: [charm]
observables:
  r_cos_delta_CP:
    value: -0.07
    errors: {stat: 0.008, syst: 0.0015}
    theory: r_D_Kpi*cos(delta_D_Kpi)
    latex: 'r_D^{K\pi}\cos\delta_D^{K\pi}\,(CP)'
  r_cos_delta:
    value: -0.044
    errors: {stat: 0.014, syst: 0.0018}
    theory: r_D_Kpi*cos(delta_D_Kpi)
    latex: 'r_D^{K\pi}\cos\delta_D^{K\pi}'
  r_sin_delta:
    value: -0.022
    errors: {stat: 0.017, syst: 0.0031}
    theory: r_D_Kpi*sin(delta_D_Kpi)
    latex: 'r_D^{K\pi}\sin\delta_D^{K\pi}'
correlations:
  stat:
    - [1, 0, 0]
    - [1, 0.03]
    - [1]
  syst:
    - [1, 0.18, 0]
    - [1, 0.19]
    - [1]
