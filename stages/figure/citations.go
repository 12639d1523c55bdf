package figure

// Citations of the papers that stages in more than one package refer to.
const (
	// Dagliati2020 is the source of the trajectories pipeline.
	Dagliati2020 = "Dagliati A, et al. (2020). Using topological data analysis and pseudo time series to infer " +
		"temporal phenotypes from electronic health records. Artificial Intelligence in Medicine."
	// Huopaniemi2014 is the source of the progression pipeline.
	Huopaniemi2014 = "Huopaniemi I, et al. (2014). Disease progression subtype discovery from longitudinal EMR data " +
		"with a majority of missing values and unknown initial time points. AMIA Annual Symposium Proceedings."
	// Karisani2021 is the source of the pathways pipeline.
	Karisani2021 = "Karisani N, Platt DE, Basu S, Parida L (2021). Inferring COVID-19 biological pathways from " +
		"clinical phenotypes via topological analysis. arXiv:2101.07417."
)
