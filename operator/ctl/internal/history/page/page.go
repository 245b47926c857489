// Package page shows addons and their history in a browser: as one self-contained file, or live from a server on loopback.
// The page is the scripts and the style in web/, which need no build step. Users' text reaches it only as JSON, and is set only as text.
package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
)

var (
	//go:embed web/style.css
	style string
	//go:embed web/*.js
	scripts embed.FS
)

// script joins the scripts in the order of their names. They share one scope, and none calls another's code before main.js starts the page.
func script() (string, error) {
	names, err := fs.Glob(scripts, "web/*.js")
	if err != nil {
		return "", err
	}
	joined := []byte("\"use strict\";\n")
	for _, name := range names {
		source, err := scripts.ReadFile(name)
		if err != nil {
			return "", err
		}
		joined = append(joined, source...)
	}
	return string(joined), nil
}

const layout = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; connect-src 'self'; base-uri 'none'; style-src '%s'; script-src '%s'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>Ballast</title>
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
	if err != nil {
		return err
	}
	code, err := script()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, layout, hash(style), hash(code), style, data, code)
	return err
}
