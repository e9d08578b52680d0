executable('bench-recode', 'recode.c', dependencies: layers['ship'], build_by_default: false)
