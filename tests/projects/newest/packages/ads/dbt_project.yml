name: ads
vars: {reach: own, width: own}
models:
  +tags: "{{ var('mart_tag', 'unseen') }}"
