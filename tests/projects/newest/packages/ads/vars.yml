vars: {width: ignored}
