title: The isospin analysis of B -> pi pi and of longitudinal B -> rho rho
reference: Phys. Rev. Lett. 65, 3381 (1990)
notes: >
  The three amplitudes of the B form a triangle, and those of the anti-B another with an equal base, A(+0). With that base
  scaled to 1, the apex A(+-)/(sqrt(2) A(+0)) is u exp(i theta) for the B, and ubar exp(i thetabar) for the anti-B. Unlike tree and
  penguin amplitudes, these stay finite at alpha = 0. Either triangle can be flipped, which with the two roots of the sine gives eight
  solutions for alpha below 180 degrees. B_pipi and B_rhorho are the (longitudinal) branching fractions of the B+, in units of 1e-6.
  Isospin is taken as exact. Electroweak penguins, which move alpha by about 1.5 degrees (arXiv:hep-ph/0502139), are neglected.
parameters:
  alpha: {unit: deg, start: 90, range: [0, 180], latex: '\alpha', aliases: [phi2]}
  tau_ratio: {start: 1.08, range: [1.06, 1.10], limits: [0.5, null], latex: '\tau_{B^+}/\tau_{B^0}'}
  B_pipi: {start: 5, range: [4, 7], limits: [0, null], latex: '\mathcal{B}_{\pi\pi}'}
  B_rhorho: {start: 23, range: [15, 30], limits: [0, null], latex: '\mathcal{B}_{\rho\rho}'}
  u_pipi: {start: 0.8, range: [0.4, 1.2], limits: [0, null], latex: 'u_{\pi\pi}'}
  ubar_pipi: {start: 0.8, range: [0.4, 1.2], limits: [0, null], latex: '\bar u_{\pi\pi}'}
  theta_pipi: {unit: deg, start: 10, range: [-180, 180], latex: '\theta_{\pi\pi}'}
  thetabar_pipi: {unit: deg, start: 10, range: [-180, 180], latex: '\bar\theta_{\pi\pi}'}
  u_rhorho: {start: 0.8, range: [0.4, 1.2], limits: [0, null], latex: 'u_{\rho\rho}'}
  ubar_rhorho: {start: 0.8, range: [0.4, 1.2], limits: [0, null], latex: '\bar u_{\rho\rho}'}
  theta_rhorho: {unit: deg, start: 10, range: [-180, 180], latex: '\theta_{\rho\rho}'}
  thetabar_rhorho: {unit: deg, start: 10, range: [-180, 180], latex: '\bar\theta_{\rho\rho}'}
  f_L_pm: {start: 0.97, range: [0.9, 1], limits: [0.01, 1], latex: 'f_L^{+-}'}
  f_L_p0: {start: 0.95, range: [0.9, 1], limits: [0.01, 1], latex: 'f_L^{+0}'}
  f_L_00: {start: 0.7, range: [0.4, 1], limits: [0.01, 1], latex: 'f_L^{00}'}
groups:
  '[h] for h in (pipi, rhorho)': {u: 'u_[h]', theta: 'theta_[h]', ubar: 'ubar_[h]', thetabar: 'thetabar_[h]'}
define:
  # pm is the final state with two charged mesons, and 00 that with two neutral ones. Rates are relative to that of the B+.
  amplitude_pm(u, theta): u*exp(1j*theta)
  amplitude_00(u, theta): 1 - amplitude_pm(u, theta)
  direct_cpv(A, Abar): (abs(A)**2 - abs(Abar)**2)/(abs(A)**2 + abs(Abar)**2)
  mixing_cpv(A, Abar): 2*im(exp(2j*alpha)*Abar*conj(A))/(abs(A)**2 + abs(Abar)**2)
  rate_pm(u, theta, ubar, thetabar): u**2 + ubar**2
  rate_00(u, theta, ubar, thetabar): (abs(amplitude_00(u, theta))**2 + abs(amplitude_00(ubar, thetabar))**2)/2
  C_pm(u, theta, ubar, thetabar): direct_cpv(u, ubar)
  S_pm(u, theta, ubar, thetabar): mixing_cpv(amplitude_pm(u, theta), amplitude_pm(ubar, thetabar))
  C_00(u, theta, ubar, thetabar): direct_cpv(amplitude_00(u, theta), amplitude_00(ubar, thetabar))
  S_00(u, theta, ubar, thetabar): mixing_cpv(amplitude_00(u, theta), amplitude_00(ubar, thetabar))
