title: Top-quark mass, missing energy + jets
experiment: CDF
reference: arXiv:1403.4427
tags: {channel: met_jets}
parameters: {m_top: {unit: GeV}}
observables:
  m_top:
    value: 173.93
    errors: {stat: 1.26, iJES: 1.05, stdJES: 0.44, flavJES: 0.10, bJES: 0.17, MC: 0.48, Rad: 0.28, CR: 0.28,
             PDF: 0.16, BGData: 0.15, Meth: 0.21, MHI: 0.18}
    theory: m_top
