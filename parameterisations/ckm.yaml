title: The CKM matrix from A, lambda, rho-bar and eta-bar, exactly unitary
reference: arXiv:hep-ph/0406184
notes: >
  The standard parameterisation, with s12 = lambda, s23 = A lambda^2, and s13 exp(i delta) chosen so that
  rho-bar + i eta-bar is the apex of the unitarity triangle to all orders in lambda. V_ud and its like are moduli.
  alpha, beta, gamma and V_cb replace the parameters of those names, so any measurement of them constrains the apex.
parameters:
  lambda_CKM: {start: 0.225, range: [0.22, 0.23], limits: [0, 0.5], latex: '\lambda'}
  A_CKM: {start: 0.82, range: [0.7, 0.95], limits: [0, 2], latex: 'A'}
  rhobar: {start: 0.16, range: [-1, 1.5], latex: '\bar\rho'}
  etabar: {start: 0.35, range: [-1, 1], latex: '\bar\eta'}
planes:
  - variables: [rhobar, etabar]
    range: [[-0.4, 1.05], [0, 0.75]]
    equal: true
    outline: [[0, 0], [1, 0], best]
labels:
  constraint:
    alpha: '\alpha'
    beta: '\sin 2\beta'
    gamma: '\gamma'
    V_ub: '|V_{ub}|'
    B_mixing: '\Delta m_d, \Delta m_s'
    epsilon_K: '\epsilon_K'
define:
  s12: lambda_CKM
  s23: A_CKM*lambda_CKM**2
  c12: sqrt(1 - s12**2)
  c23: sqrt(1 - s23**2)
  ckm_apex: rhobar + 1j*etabar
  # s13 exp(i delta), and the elements that it makes complex.
  s13_phased: s12*s23*(c23/c12)*ckm_apex/(1 - s23**2*ckm_apex)
  c13: sqrt(1 - abs(s13_phased)**2)
  CKM_cd: -s12*c23 - c12*s23*s13_phased
  CKM_cs: c12*c23 - s12*s23*s13_phased
  CKM_td: s12*s23 - c12*c23*s13_phased
  CKM_ts: -c12*s23 - s12*c23*s13_phased
  V_ud: {expression: c12*c13, latex: '|V_{ud}|'}
  V_us: {expression: s12*c13, latex: '|V_{us}|'}
  V_ub: {expression: abs(s13_phased), latex: '|V_{ub}|'}
  V_cd: {expression: abs(CKM_cd), latex: '|V_{cd}|'}
  V_cs: {expression: abs(CKM_cs), latex: '|V_{cs}|'}
  V_cb: {expression: s23*c13, latex: '|V_{cb}|'}
  V_td: {expression: abs(CKM_td), latex: '|V_{td}|'}
  V_ts: {expression: abs(CKM_ts), latex: '|V_{ts}|'}
  V_tb: {expression: c23*c13, latex: '|V_{tb}|'}
  J_CKM: {expression: c12*c23*c13**2*s12*s23*im(s13_phased), latex: 'J'}
  delta_CKM: {expression: arg(s13_phased), unit: deg, latex: '\delta'}
  gamma: {expression: arg(ckm_apex), unit: deg, range: [0, 180], latex: '\gamma'}
  beta: {expression: -arg(1 - ckm_apex), unit: deg, range: [0, 90], latex: '\beta'}
  alpha: {expression: pi - beta - gamma, unit: deg, range: [0, 180], latex: '\alpha'}
  sin2beta: {expression: sin(2*beta), latex: '\sin 2\beta'}
