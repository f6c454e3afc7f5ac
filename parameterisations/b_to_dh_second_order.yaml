title: B -> D h decay rates, to second order in charm mixing
notes: >
  Name this under 'uses' in a combination, and every ADS and GLW rate of b_to_dh gains the terms of second order in x_D and y_D.
  For a flat decay-time acceptance, alpha = 1, they are those of the exact time integral. That they scale with alpha squared is an
  assumption: alpha gives the mean decay time of an acceptance, and these terms depend on its mean square.
uses: [b_to_dh]
define:
  # The rates without mixing, into the suppressed and the favoured final state.
  unmixed_suppressed(q, r_B, d_B, k_B, r_D, d_D, k_D): r_D**2 + r_B**2 + 2*r_D*r_B*k_D*k_B*cos(d_B + d_D + q*gamma)
  unmixed_favoured(q, r_B, d_B, k_B, r_D, d_D, k_D): 1 + r_D**2*r_B**2 + 2*r_D*r_B*k_D*k_B*cos(d_B - d_D + q*gamma)
  # The rate into a final state, from the unmixed rates into it and into the other one, and their interference.
  rate_with_mixing(own, other, with_y, with_x, alpha): >
    own - alpha*(y_D*with_y - x_D*with_x) + alpha**2*((y_D**2 - x_D**2)*own + (y_D**2 + x_D**2)*other)/2
  interference_y(q, r_B, d_B, k_B, r_D, d_D, k_D): (1 + r_B**2)*r_D*k_D*cos(d_D) + (1 + r_D**2)*k_B*x_B(q, r_B, d_B)
  interference_x(q, r_B, d_B, k_B, r_D, d_D, k_D): (1 - r_B**2)*r_D*k_D*sin(d_D) - (1 - r_D**2)*k_B*y_B(q, r_B, d_B)
  suppressed(q, r_B, d_B, k_B, r_D, d_D, k_D, alpha):
    replaces: true
    expression: >
      rate_with_mixing(unmixed_suppressed(q, r_B, d_B, k_B, r_D, d_D, k_D), unmixed_favoured(q, r_B, d_B, k_B, r_D, d_D, k_D),
      interference_y(q, r_B, d_B, k_B, r_D, d_D, k_D), interference_x(q, r_B, d_B, k_B, r_D, d_D, k_D), alpha)
  favoured(q, r_B, d_B, k_B, r_D, d_D, k_D, alpha):
    replaces: true
    expression: >
      rate_with_mixing(unmixed_favoured(q, r_B, d_B, k_B, r_D, d_D, k_D), unmixed_suppressed(q, r_B, d_B, k_B, r_D, d_D, k_D),
      interference_y(q, r_B, d_B, k_B, r_D, d_D, k_D), -interference_x(q, r_B, d_B, k_B, r_D, d_D, k_D), alpha)
