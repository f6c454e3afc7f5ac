title: The first world combination of the top-quark mass
reference: arXiv:1403.4427
notes: The numbers and correlations are those of the ATLAS, CDF, CMS and D0 collaborations.
measurements:
  - cdf_lepton_jets.yaml
  - cdf_dilepton.yaml
  - cdf_all_jets.yaml
  - cdf_met_jets.yaml
  - d0_lepton_jets.yaml
  - d0_dilepton.yaml
  - atlas_lepton_jets.yaml
  - atlas_dilepton.yaml
  - cms_lepton_jets.yaml
  - cms_dilepton.yaml
  - cms_all_jets.yaml
parameters:
  m_top: {latex: 'm_t'}
correlate:
  # Within an experiment
  - {source: iJES, rho: 1, between: [experiment=D0, experiment=D0]}
  - {source: stdJES, rho: 1, same: experiment}
  - {source: flavJES, rho: 1, same: experiment}
  - {source: DetMod, rho: 1, same: experiment}
  - {source: btag, rho: 1, same: experiment}
  - {source: LepPt, rho: 1, same: experiment}
  - {source: MHI, rho: 1, same: experiment}
  - {source: MHI, rho: 1, between: [experiment=ATLAS, experiment=CMS]}
  # Between all, and then the exceptions
  - {source: MC, rho: 1}
  - {source: CR, rho: 1}
  - {source: BGMC, rho: 1, same: channel}
  - {source: bJES, rho: 0.5}
  - {source: bJES, rho: 1, same: experiment}
  - {source: bJES, rho: 1, between: [experiment=CDF, experiment=D0]}
  - {source: bJES, rho: 1, between: [experiment=ATLAS, experiment=CDF]}
  - {source: bJES, rho: 1, between: [experiment=ATLAS, experiment=D0]}
  - {source: Rad, rho: 0.5}
  - {source: Rad, rho: 1, same: experiment}
  - {source: Rad, rho: 1, between: [experiment=ATLAS, experiment=CMS]}
  - {source: Rad, rho: 1, between: [experiment=CDF, experiment=D0]}
  - {source: PDF, rho: 0.5}
  - {source: PDF, rho: 1, same: experiment}
  - {source: PDF, rho: 1, between: [experiment=ATLAS, experiment=CMS]}
  - {source: PDF, rho: 1, between: [experiment=CDF, experiment=D0]}
published:
  m_top: 173.34 ± 0.76
