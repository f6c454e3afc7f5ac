title: B0, Bs and K0 mixing in the Standard Model, from the box diagrams
reference: arXiv:1911.06822
notes: >
  Masses and decay constants are in GeV, and mass differences in 1/ps. m_t and m_c are MS-bar masses at their own scales.
  F_Bs is f_Bs times the root of the renormalisation-group invariant bag parameter, and xi_B is F_Bs/F_Bd.
  epsilon_K eliminates the charm CKM factor by unitarity, as in the reference, so it needs eta_tt and eta_ut; these are
  not the eta factors of the older form. m_c, the meson masses and m_W are the PDG's of 2026, and their errors are neglected.
uses: [ckm]
parameters:
  m_t: {start: 163, range: [158, 168], limits: [100, 250], unit: GeV, latex: 'm_t'}
  F_Bs: {start: 0.256, range: [0.22, 0.30], limits: [0, null], unit: GeV, latex: 'f_{B_s}\sqrt{\hat B_{B_s}}'}
  xi_B: {start: 1.21, range: [1.1, 1.3], limits: [0.1, null], latex: '\xi'}
  eta_B: {start: 0.55, range: [0.52, 0.58], limits: [0, null], latex: '\eta_B'}
  B_K: {start: 0.75, range: [0.65, 0.85], limits: [0, null], latex: '\hat B_K'}
  f_K: {start: 0.156, range: [0.15, 0.16], limits: [0, null], unit: GeV, latex: 'f_K'}
  kappa_eps: {start: 0.94, range: [0.88, 1], limits: [0, null], latex: '\kappa_\epsilon'}
  eta_tt: {start: 0.55, range: [0.48, 0.62], limits: [0, null], latex: '\eta_{tt}'}
  eta_ut: {start: 0.40, range: [0.38, 0.42], limits: [0, null], latex: '\eta_{ut}'}
define:
  G_Fermi: 1.1663787e-5
  hbar_GeV_ps: 6.582119e-13
  m_W: 80.3625
  m_c: 1.2729
  m_Bd: 5.27972
  m_Bs: 5.36693
  m_K0: 0.497611
  dm_K: 0.005293
  x_top: (m_t/m_W)**2
  x_charm: (m_c/m_W)**2
  # The Inami-Lim functions, for two equal and two different quarks in the box.
  box_same(x): x*(4 - 11*x + x**2)/(4*(1 - x)**2) - 3*x**3*log(x)/(2*(1 - x)**3)
  box_part(x): (x**2 - 8*x + 4)*log(x)/(4*(1 - x)**2)
  box_mixed(x, y): x*y*((box_part(x) - box_part(y))/(x - y) - 3/(4*(1 - x)*(1 - y)))
  dm_B(mass, F, V): (G_Fermi*m_W*F*V*V_tb)**2*mass*eta_B*box_same(x_top)/(6*pi**2*hbar_GeV_ps)
  dm_d: {expression: 'dm_B(m_Bd, F_Bs/xi_B, V_td)', latex: '\Delta m_d'}
  dm_s: {expression: 'dm_B(m_Bs, F_Bs, V_ts)', latex: '\Delta m_s'}
  # The same product for the u quark is real.
  lambda_top: CKM_td*conj(CKM_ts)
  box_ut: box_same(x_charm) - box_mixed(x_charm, x_top)
  box_tt: box_same(x_top) + box_same(x_charm) - 2*box_mixed(x_charm, x_top)
  eps_scale: kappa_eps*B_K*(G_Fermi*m_W*f_K)**2*m_K0/(6*sqrt(2)*pi**2*dm_K*hbar_GeV_ps)
  eps_K: {expression: -eps_scale*im(lambda_top)*(eta_tt*box_tt*re(lambda_top) + eta_ut*box_ut*V_ud*V_us), latex: '\epsilon_K'}
