packages: [{local: packages/ads}]
