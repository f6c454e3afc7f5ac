title: B+ -> D K+, D* K+ and D K*+ with D -> KS pi pi and KS K K, amplitude models
experiment: BaBar
reference: arXiv:1005.1096
journal: PRL 105 121801
doi: 10.1103/PhysRevLett.105.121801
inspire: 854415
year: 2010
tags: {method: BPGGSZ, parent: B+, B_decay: Dh, D_decay: KShh}
checked: no
notes: >
  Numbers as transcribed in the public repository silvest/GammaDDbar, not checked against the paper. Values,
  errors and the statistical and systematic correlations within each B decay agree with the public repository
  ppodolsky/pygammacombo, except the statistical correlation of x_plus_DK and y_plus_DK (0.06 here, 0 there).
  For D K*, x and y include the coherence factor. Published result: gamma = (68 +- 14 +- 4 +- 3) deg, r_B_DK =
  0.096 +- 0.029, delta_B_DK = (119 +19 -20) deg, r_B_DstK = 0.133 +0.042 -0.039, delta_B_DstK = (278 +- 21)
  deg, kappa_B_DKst r_B_DKst = 0.149 +0.066 -0.062, delta_B_DKst = (111 +- 32) deg.
audit:
  - {verdict: confirmed, source: ppodolsky/pygammacombo, by: model}
uses: [b_to_dh]
observables:
  x_minus_DK:
    value: 0.06
    errors: {stat: 0.039, syst: 0.007, model: 0.006}
    theory: x_B(-1, r_B_DK, delta_B_DK)
    latex: 'x_-^{DK}'
  y_minus_DK:
    value: 0.062
    errors: {stat: 0.045, syst: 0.004, model: 0.006}
    theory: y_B(-1, r_B_DK, delta_B_DK)
    latex: 'y_-^{DK}'
  x_plus_DK:
    value: -0.103
    errors: {stat: 0.037, syst: 0.006, model: 0.007}
    theory: x_B(+1, r_B_DK, delta_B_DK)
    latex: 'x_+^{DK}'
  y_plus_DK:
    value: -0.021
    errors: {stat: 0.048, syst: 0.004, model: 0.009}
    theory: y_B(+1, r_B_DK, delta_B_DK)
    latex: 'y_+^{DK}'
  x_minus_DstK:
    value: -0.104
    errors: {stat: 0.051, syst: 0.019, model: 0.002}
    theory: x_B(-1, r_B_DstK, delta_B_DstK)
    latex: 'x_-^{D^*K}'
    tags: {B_decay: Dsth}
  y_minus_DstK:
    value: -0.052
    errors: {stat: 0.063, syst: 0.009, model: 0.007}
    theory: y_B(-1, r_B_DstK, delta_B_DstK)
    latex: 'y_-^{D^*K}'
    tags: {B_decay: Dsth}
  x_plus_DstK:
    value: 0.147
    errors: {stat: 0.053, syst: 0.017, model: 0.003}
    theory: x_B(+1, r_B_DstK, delta_B_DstK)
    latex: 'x_+^{D^*K}'
    tags: {B_decay: Dsth}
  y_plus_DstK:
    value: -0.032
    errors: {stat: 0.077, syst: 0.008, model: 0.006}
    theory: y_B(+1, r_B_DstK, delta_B_DstK)
    latex: 'y_+^{D^*K}'
    tags: {B_decay: Dsth}
  x_minus_DKst:
    value: 0.075
    errors: {stat: 0.096, syst: 0.029, model: 0.007}
    theory: kappa_B_DKst*x_B(-1, r_B_DKst, delta_B_DKst)
    latex: 'x_-^{DK^*}'
    tags: {B_decay: DKst}
  y_minus_DKst:
    value: 0.127
    errors: {stat: 0.095, syst: 0.027, model: 0.006}
    theory: kappa_B_DKst*y_B(-1, r_B_DKst, delta_B_DKst)
    latex: 'y_-^{DK^*}'
    tags: {B_decay: DKst}
  x_plus_DKst:
    value: -0.151
    errors: {stat: 0.083, syst: 0.029, model: 0.006}
    theory: kappa_B_DKst*x_B(+1, r_B_DKst, delta_B_DKst)
    latex: 'x_+^{DK^*}'
    tags: {B_decay: DKst}
  y_plus_DKst:
    value: 0.045
    errors: {stat: 0.106, syst: 0.036, model: 0.008}
    theory: kappa_B_DKst*y_B(+1, r_B_DKst, delta_B_DKst)
    latex: 'y_+^{DK^*}'
    tags: {B_decay: DKst}
correlations:
  stat:
    - [1, -0.02, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
    - [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
    - [1, 0.06, 0, 0, 0, 0, 0, 0, 0, 0]
    - [1, 0, 0, 0, 0, 0, 0, 0, 0]
    - [1, -0.01, 0, 0, 0, 0, 0, 0]
    - [1, 0, 0, 0, 0, 0, 0]
    - [1, -0.03, 0, 0, 0, 0]
    - [1, 0, 0, 0, 0]
    - [1, -0.2, 0, 0]
    - [1, 0, 0]
    - [1, 0.1]
    - [1]
  syst:
    - [1, -0.23, -0.02, -0.05, -0.32, -0.15, -0.12, 0.12, -0.19, 0.03, -0.2, -0.01]
    - [1, 0.18, -0.05, -0.1, 0.13, -0.09, 0.17, -0.08, -0.06, 0, -0.06]
    - [1, 0, -0.13, -0.02, -0.09, 0.16, -0.15, -0.03, -0.07, -0.03]
    - [1, 0.05, -0.05, 0.05, -0.09, -0.07, -0.03, 0, 0]
    - [1, -0.02, 0.44, -0.5, 0.49, -0.08, 0.33, -0.03]
    - [1, -0.6, 0.19, 0, -0.05, 0, -0.04]
    - [1, -0.44, 0.25, -0.02, 0.16, -0.03]
    - [1, -0.25, 0.05, -0.14, 0.02]
    - [1, 0.63, 0.73, 0.66]
    - [1, 0.65, 0.97]
    - [1, 0.74]
    - [1]
  model:
    - [1, 0.09, 0.83, 0.25, 0.28, 0.06, 0.24, 0, 0.86, 0.11, 0.77, 0.3]
    - [1, -0.31, -0.56, -0.64, -0.74, 0.8, 0.51, -0.23, 0.85, -0.38, -0.51]
    - [1, 0.57, 0.71, 0.44, -0.15, -0.15, 0.91, -0.2, 0.96, 0.56]
    - [1, 0.61, 0.93, -0.74, -0.74, 0.54, -0.18, 0.61, 0.95]
    - [1, 0.64, -0.5, -0.16, 0.52, -0.54, 0.73, 0.56]
    - [1, -0.86, -0.76, 0.39, -0.41, 0.5, 0.89]
    - [1, 0.74, -0.12, 0.52, -0.23, -0.7]
    - [1, -0.22, 0.16, -0.18, -0.77]
    - [1, -0.11, 0.91, 0.53]
    - [1, -0.26, -0.14]
    - [1, 0.58]
    - [1]
