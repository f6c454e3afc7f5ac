title: A made-up amplitude
experiment: North
parameters:
  r: {range: [0, 1], limits: [0, null], latex: r}
  phi: {unit: deg, range: [0, 180], latex: '\phi'}
groups:
  amplitude: {size: r, phase: phi}
define:
  part(size, phase, turn): size*cos(phase - turn)
observables:
  x: {value: 0.30 ± 0.10 ± 0.03, theory: 'part(amplitude, 0)'}
  y: {value: 0.25, errors: {stat: [+0.12, -0.10]}, theory: 'part(amplitude, 90*deg)'}
  r2: {value: 0.12 ± 0.08 ± 0.02, theory: r**2}
correlations:
  stat:
    - [1, 0.3, 0]
    - [1, 0.1]
    - [1]
