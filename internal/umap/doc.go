// Package umap embeds rows in a few dimensions by uniform manifold approximation and
// projection (McInnes, Healy and Melville 2018, arXiv:1802.03426).
//
// [BuildNeighborhoods] weights each row's nearest neighbours, and [Neighborhoods.BuildGraph]
// combines them into a fuzzy graph. [BuildGraph.InitializeLayout] computes a spectral initialization,
// and [Layout.Optimize] minimizes the cross-entropy between the graph and the embedding.
// [Layout.Transform] embeds new rows in an existing embedding.
//
// The rows must be distinct. Every result is the same at any number of threads.
package umap
