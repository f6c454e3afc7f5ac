title: Belle, B+ -> D K+ and D* K+ with D -> KS pi pi, amplitude model
label: 'Belle, $D \to K_S^0 \pi^+ \pi^-$, 2010'
reference: arXiv:1003.3360
journal: PR D81 112002
doi: 10.1103/PhysRevD.81.112002
inspire: 849165
year: 2010
notes: The published result is from the 2026 listings of the Particle Data Group.
measurements:
  - belle/b_dk_kspipi_2010
  - belle/b_dstk_kspipi_2010
published:
  gamma:
    value: 78.4
    errors: {stat: [+10.8, -11.6], syst: 9.6}
    notes: >
      The D* K inputs lack the model error, and the D K inputs their correlations. The paper's other errors are
      statistical only.
  r_B_DK: {value: 0.160, errors: {stat: [+0.040, -0.038]}}
  delta_B_DK: {value: 136.7, errors: {stat: [+13.0, -15.8]}}
  r_B_DstK: {value: 0.196, errors: {stat: [+0.072, -0.069]}}
  delta_B_DstK: {value: 341.9, errors: {stat: [+18.0, -19.6]}}
