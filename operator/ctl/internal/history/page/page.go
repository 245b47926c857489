// Package page shows addons and their history in a browser: as one self-contained file, or live from a server on loopback.
// The page is app.js and app.css, which need no build step. Users' text reaches it only as JSON, and is set only as text.
package page

import (
	"context"
	"crypto/sha256"
	_ "embed" // for the page's own files
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"sync"
)

var (
	//go:embed app.css
	style string
	//go:embed model.js
	model string
	//go:embed timeline.js
	timeline string
	//go:embed app.js
	app string
)

const layout = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; connect-src 'self'; base-uri 'none'; style-src '%s'; script-src '%s'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>Ballast history</title>
<style>%s</style>
</head>
<body>
<main id="app"><p>Loading. If this stays, let the page run JavaScript, or use <code>addonctl history</code>.</p></main>
<script id="data" type="application/json">%s</script>
<script>%s</script>
</body>
</html>
`

func hash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

func (d document) write(out io.Writer) error {
	// Marshal escapes <, so no text can end the element.
	data, err := json.Marshal(d)
	if err == nil {
		script := model + timeline + app
		_, err = fmt.Fprintf(out, layout, hash(style), hash(script), style, data, script)
	}
	return err
}

// Write reads each feed once, and writes a page that needs nothing else. It returns the errors of the feeds, which the page shows too.
func Write(ctx context.Context, out io.Writer, feeds []*Feed) (failures []error, err error) {
	d, failures := document{Clusters: make([]update, len(feeds))}, make([]error, len(feeds))
	var group sync.WaitGroup
	for i, feed := range feeds {
		group.Go(func() {
			defer feed.close()
			if d.Clusters[i], failures[i] = feed.read(ctx, 0); failures[i] == nil {
				failures[i] = feed.uncovered()
			}
		})
	}
	group.Wait()
	return failures, d.write(out)
}
