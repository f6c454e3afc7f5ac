title: Top-quark mass, dilepton
experiment: D0
reference: arXiv:1403.4427
tags: {channel: dilepton}
parameters: {m_top: {unit: GeV}}
observables:
  m_top:
    value: 174.00
    errors: {stat: 2.36, iJES: 0.55, stdJES: 0.56, flavJES: 0.40, bJES: 0.20, MC: 0.50, Rad: 0.30, CR: 0.55,
             PDF: 0.30, DetMod: 0.50, LepPt: 0.35, BGData: 0.20, Meth: 0.51}
    theory: m_top
