package mask

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"ballast.sh/ballast/operator/internal/core/field"
)

// Decoy returns a stand-in for a secret, for a second render that shows where the secret ends up. Every character changes, except
// white space and base64's padding, so every substring differs too. Letters keep their case, digits stay digits, and hexadecimal stays
// hexadecimal. A certificate or a private key is replaced by a real one, since templates parse those.
func Decoy(text string) string {
	if decoy, isPEM := decoyPEM([]byte(text)); isPEM {
		return string(decoy)
	}
	if plain, err := base64.StdEncoding.DecodeString(text); err == nil {
		if decoy, isPEM := decoyPEM(plain); isPEM {
			return base64.StdEncoding.EncodeToString(decoy)
		}
	}
	body := strings.TrimRight(text, "=\r\n")
	if body == "" {
		body = text
	}
	next := func(r, first, last rune) rune { return first + (r-first+1)%(last-first+1) }
	return strings.Map(func(r rune) rune {
		for _, run := range []string{"19", "af", "gz", "AF", "GZ"} {
			if first, last := rune(run[0]), rune(run[1]); first <= r && r <= last {
				return next(r, first, last)
			}
		}
		switch {
		case r == '0':
			return '1'
		case unicode.IsSpace(r):
			return r
		}
		return 'x'
	}, body) + text[len(body):]
}

func decoyPEM(text []byte) (decoy []byte, isPEM bool) {
	block, _ := pem.Decode(text)
	if block == nil || !bytes.HasPrefix(bytes.TrimSpace(text), []byte("-----BEGIN")) {
		return nil, false
	}
	certificate, key := decoyCA()
	if strings.HasSuffix(block.Type, "PRIVATE KEY") {
		return key, true
	}
	return certificate, block.Type == "CERTIFICATE"
}

// decoyCA is the one pair that stands in for all others, so that any certificate matches any key. Nothing trusts it.
var decoyCA = sync.OnceValues(func() (certificate, key []byte) {
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{SerialNumber: big.NewInt(1), IsCA: true, BasicConstraintsValid: true}
	// These fail only for a bad template or key, and an Ed25519 signature needs no randomness.
	certificate, _ = x509.CreateCertificate(nil, template, template, private.Public(), private)
	key, _ = x509.MarshalPKCS8PrivateKey(private)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
})

// Decoys replaces each string and number in some values, and lists those that it has replaced.
func Decoys(node any) (decoy any, replaced []string) {
	decoy = replaceLeaves(node, func(value any) any {
		replaced = append(replaced, fmt.Sprint(value))
		return decoyOf(value)
	})
	return decoy, replaced
}

// decoyOf is Decoy for a string or a number.
func decoyOf(value any) any {
	switch value := value.(type) {
	case int64:
		digits := strings.TrimPrefix(strconv.FormatInt(value, 10), "-")
		if other, err := strconv.ParseInt(Decoy(digits), 10, 64); err == nil {
			return other
		}
		return value / 2
	case float64:
		return value/2 + 1.0/3
	}
	return Decoy(field.At[string](value))
}
