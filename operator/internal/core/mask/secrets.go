package mask

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// shortestSecret keeps a value such as "admin" from counting as found elsewhere.
const shortestSecret = 8

// Secrets says which values in an addon's objects may be made from a secret. It holds unkeyed digests, so it is stored only with
// revisions. A place is an object and a field path in it, where a list index stands for every item.
type Secrets struct {
	// All is set if it is not known which strings are, so that each must be masked.
	All bool `json:"all,omitempty"`
	// ButNames exempts images from All, and the names of the items in lists, which paths show anyway.
	ButNames bool `json:"butNames,omitempty"`
	// Values are masked wherever they turn up.
	Values digests `json:"values,omitempty"`
	// Lengths are those of the secrets themselves, which are masked within other text too.
	Lengths []int `json:"lengths,omitempty"`
	// Keys are the map keys that are made from a secret.
	Keys digests `json:"keys,omitempty"`
	// Places have held a secret. Any value there is masked, since it may be that secret after an edit, unless it is in Public.
	Places digests `json:"places,omitempty"`
	// Suspect places are masked like Places, until the values of unknown origin in them have been replaced. Public has digests of a
	// place together with a value that is known to be no secret.
	Suspect digests `json:"suspect,omitempty"`
	Public  digests `json:"public,omitempty"`
}

// digests is a sorted set.
type digests []string

func (d digests) has(digest string) bool {
	_, found := slices.BinarySearch(d, digest)
	return found
}

func sorted[S ~[]E, E cmp.Ordered](parts ...S) S {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(parts...))))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawStdEncoding.EncodeToString(sum[:9])
}

// place is where a value stands, as text.
type place string

func placeOf(ref v1.ObjectRef, path field.Path) place {
	p := place(ref.Group + " " + ref.String())
	for _, element := range path {
		if element.FieldName != nil {
			p = p.in(*element.FieldName)
		} else {
			p = p.in(field.AnyItem)
		}
	}
	return p
}

func (p place) in(name string) place { return p + "\x00" + place(name) }

// route is the place without its object.
func (p place) route() string {
	_, route, _ := strings.Cut(string(p), "\x00")
	return route
}

func (p place) isServerSet() bool {
	return strings.HasPrefix(p.route(), "status\x00") || strings.HasPrefix(p.route(), "metadata\x00managedFields\x00")
}

func (p place) isSecretData() bool {
	return strings.HasPrefix(string(p), " Secret ") && strings.HasPrefix(p.route(), "data\x00")
}

// leaf is a string or a number, with its place.
type leaf struct {
	place
	text string
}

// leafOf returns a string or a number as a leaf. spec.replicas is never masked: history shows it for autoscalers, and a deleted
// workload is recreated with it.
func leafOf(p place, value any) (l leaf, maskable bool) {
	switch value.(type) {
	case string:
	case int64, float64:
		if strings.Count(string(p), "\x00") == 2 && strings.HasSuffix(string(p), "\x00spec\x00replicas") {
			return leaf{}, false
		}
	default:
		return leaf{}, false
	}
	return leaf{p, fmt.Sprint(value)}, true
}

func (l leaf) digest() string { return digest(string(l.in(l.text))) }

func eachLeaf(objects []object.Manifest, visit func(leaf)) {
	var walk func(place, any)
	walk = func(p place, node any) {
		for key, inner := range field.At[field.Tree](node) {
			walk(p.in(key), inner)
		}
		for _, inner := range field.At[[]any](node) {
			walk(p.in(field.AnyItem), inner)
		}
		if l, maskable := leafOf(p, node); maskable {
			visit(l)
		}
	}
	for _, m := range objects {
		walk(placeOf(m.ObjectRef, nil), m.Tree())
	}
}

func (s *Secrets) masksPlace(p place) bool {
	d := digest(string(p))
	return s.Places.has(d) || s.Suspect.has(d)
}

func (s *Secrets) hides(l leaf) bool {
	if s == nil {
		return false
	}
	return s.lists(l) || s.isWithin(l.text)
}

// lists reports whether a value is masked for what it is, or for where it is.
func (s *Secrets) lists(l leaf) bool {
	switch {
	case s == nil:
		return false
	case s.Values.has(digest(l.text)):
		return true
	case s.masksPlace(l.place):
		return !s.Public.has(l.digest())
	}
	return false
}

// masksAllAt reports whether any string is masked in a place, for want of knowing which are secret.
func (s *Secrets) masksAllAt(p place) bool {
	if s == nil || !s.All {
		return false
	}
	isName := p.isImage() || strings.HasSuffix(string(p), "\x00"+field.AnyItem+"\x00name")
	return !s.ButNames || !isName
}

// isWithin finds a secret that someone has pasted into a text, such as a database's URL.
func (s *Secrets) isWithin(text string) bool {
	for _, length := range s.Lengths {
		for end := length; end <= len(text); end++ {
			if s.Values.has(digest(text[end-length : end])) {
				return true
			}
		}
	}
	return false
}

// Past is what a revision's objects replace.
type Past struct {
	// Secrets and Objects are those of the previous revision. Applied is set if that was completed, so that no value of an older
	// revision is still live.
	Secrets *Secrets
	Objects []object.Manifest
	Applied bool
	// Unknown are objects in which any value may be a secret.
	Unknown []object.Manifest
}

// eachUnknown visits the values that may or may not be secret.
func (p Past) eachUnknown(visit func(leaf)) {
	eachLeaf(p.Unknown, visit)
	if !p.Secrets.All {
		return
	}
	eachLeaf(p.Objects, func(l leaf) {
		if p.Secrets.masksAllAt(l.place) {
			visit(l)
		}
	})
}

// After returns what to mask in a revision: s, which Find returned for its objects, and all that earlier revisions masked.
func (s *Secrets) After(objects []object.Manifest, past Past) *Secrets {
	next := &Secrets{
		All: s.All, Values: sorted(s.Values, past.Secrets.Values), Lengths: sorted(s.Lengths, past.Secrets.Lengths),
		Keys: sorted(s.Keys, past.Secrets.Keys), Places: sorted(s.Places, past.Secrets.Places),
	}
	if s.All {
		return next
	}
	if len(past.Unknown) == 0 && !past.Secrets.All && len(past.Secrets.Suspect) == 0 {
		objects = templated(objects)
		past.Objects = templated(past.Objects)
	}
	public, publicAt := map[string]bool{}, map[leaf]bool{}
	eachLeaf(objects, func(l leaf) {
		if !s.Values.has(digest(l.text)) || !s.masksPlace(l.place) {
			public[digest(l.text)] = true
			publicAt[l] = true
		}
	})
	if !past.Applied {
		next.Suspect = past.Secrets.Suspect
	}
	var values, suspect digests
	past.eachUnknown(func(l leaf) {
		// Fields that the server sets are not secret. A short value is masked only in its place, since it would match too much
		// elsewhere.
		_, err := strconv.ParseFloat(l.text, 64)
		isShortNumber := err == nil && len(l.text) < shortestSecret
		if publicAt[l] || isShortNumber || l.isServerSet() {
			return
		}
		suspect = append(suspect, digest(string(l.place)))
		if len(l.text) >= shortestSecret {
			values = append(values, digest(l.text))
		}
	})
	next.Suspect = sorted(next.Suspect, suspect)
	next.Values = slices.DeleteFunc(sorted(next.Values, values), func(d string) bool { return public[d] })
	for l := range publicAt {
		if next.masksPlace(l.place) {
			next.Public = append(next.Public, l.digest())
		}
	}
	if len(past.Secrets.Public) > 0 {
		eachLeaf(past.Objects, func(l leaf) {
			if past.Secrets.Public.has(l.digest()) && !s.Values.has(digest(l.text)) {
				next.Public = append(next.Public, l.digest())
			}
		})
	}
	next.Public = sorted(next.Public)
	return next
}
