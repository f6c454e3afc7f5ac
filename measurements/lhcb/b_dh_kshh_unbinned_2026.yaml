title: B+ -> D h+ with D -> KS pi pi and KS K K, unbinned with Fourier weights, 9/fb and 8/fb
experiment: BESIII and LHCb
reference: arXiv:2604.05701
year: 2026
tags: {method: BPGGSZ, parent: B+, experiment: LHCb, B_decay: Dh, D_decay: KShh}
checked: yes
notes: >
  Read from version 1 of the paper: values from section 8, errors and correlations from tables 12 to 15. stat and syst
  come from the LHCb data; strong_phase and strong_phase_syst are the statistical and systematic errors from the BESIII
  data. The B decays are those of arXiv:2010.08483. The BESIII sample contains the one behind the c_i, s_i of the binned
  analyses; that correlation is not given and is neglected. It is tagged as LHCb's, since the B decays are.
audit:
  - {verdict: unconfirmed, by: model}
supersedes: [lhcb/b_dh_kshh_2021, lhcb/b_dk_kshh_2012]
uses: [b_to_dh]
observables:
  x_minus:
    value: 0.0584
    errors: {stat: 0.0096, syst: 0.0018, strong_phase: 0.002, strong_phase_syst: 0.0007}
    theory: x_B(-1, DK)
    latex: 'x_-^{DK}'
  y_minus:
    value: 0.0674
    errors: {stat: 0.0134, syst: 0.0023, strong_phase: 0.0037, strong_phase_syst: 0.0009}
    theory: y_B(-1, DK)
    latex: 'y_-^{DK}'
  x_plus:
    value: -0.0968
    errors: {stat: 0.0101, syst: 0.0024, strong_phase: 0.0015, strong_phase_syst: 0.0008}
    theory: x_B(+1, DK)
    latex: 'x_+^{DK}'
  y_plus:
    value: -0.0242
    errors: {stat: 0.0136, syst: 0.0031, strong_phase: 0.0034, strong_phase_syst: 0.0006}
    theory: y_B(+1, DK)
    latex: 'y_+^{DK}'
  xi_re:
    value: -0.0657
    errors: {stat: 0.0206, syst: 0.003, strong_phase: 0.0038, strong_phase_syst: 0.0001}
    theory: xi_re(DK, Dpi)
    latex: 'x_\xi^{D\pi}'
  xi_im:
    value: -0.0112
    errors: {stat: 0.023, syst: 0.002, strong_phase: 0.0057, strong_phase_syst: 0.0002}
    theory: xi_im(DK, Dpi)
    latex: 'y_\xi^{D\pi}'
correlations:
  stat:
    - [1, -0.083, -0.028, 0.021, 0.111, -0.124]
    - [1, -0.018, -0.041, 0.1, 0.192]
    - [1, 0.227, -0.24, -0.046]
    - [1, -0.115, -0.231]
    - [1, 0.302]
    - [1]
  syst:
    - [1, 0.322, 0.2, 0.167, 0, 0.277]
    - [1, -0.361, -0.358, -0.32, 0.283]
    - [1, 0.423, 0.163, -0.415]
    - [1, 0.223, 0.008]
    - [1, 0.298]
    - [1]
  strong_phase:
    - [1, 0.147, -0.572, 0.53, -0.258, -0.155]
    - [1, -0.022, -0.234, -0.213, -0.043]
    - [1, -0.013, -0.096, -0.186]
    - [1, -0.307, -0.395]
    - [1, 0.954]
    - [1]
  strong_phase_syst:
    - [1, -0.008, -0.701, -0.288, 0.031, -0.563]
    - [1, 0.191, -0.52, 0.528, -0.235]
    - [1, 0.321, 0.298, 0.427]
    - [1, 0.058, 0.721]
    - [1, 0.073]
    - [1]
published:
  gamma: {value: 71.3, errors: {total: 5.0}}
  r_B_DK: {value: 0.0949, errors: {total: [+0.0086, -0.0085]}}
  delta_B_DK: {value: 121.6, errors: {total: [+5.6, -5.9]}}
  r_B_Dpi: {value: 0.0064, errors: {total: [+0.0021, -0.0019]}}
  delta_B_Dpi: {value: 311, errors: {total: [+17, -20]}}
