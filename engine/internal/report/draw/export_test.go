package draw

// Exported for package draw_test, which imports vgformat.
var (
	BuildGallery = buildGallery
	GalleryDir   = galleryDir
)
